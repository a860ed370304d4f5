from brain.reviews.command import Command as Command
