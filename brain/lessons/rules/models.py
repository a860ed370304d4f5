"""What a member typed, sentence by sentence, and how that falls into rules. Both can be made again from the turns."""

from django.db import models

from brain.lessons.models import LESSON_ID_CHARS
from contexts.models import Context, member_field
from wakeiq.models import Project
from wakeiq.reach import ProjectRow


class Remark(ProjectRow):
    """A sentence of a person's turn, with its reading."""

    belongs_to = "turn"

    turn = models.ForeignKey(Context, models.CASCADE, related_name="remarks")
    # As the turn's, for the index.
    project = models.ForeignKey(Project, models.CASCADE, related_name="remarks", db_index=False)
    member = member_field()
    key = models.CharField(max_length=LESSON_ID_CHARS, db_index=True)  # the id of a rule in these words
    habit = models.FloatField()
    clear = models.FloatField()
    lifts = models.FloatField()
    again = models.FloatField()
    weight = models.FloatField()  # how much it matters, as a rule or against one
    vector = models.BinaryField()  # empty without the model that `habits` was fitted to
    text = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["project", "member", "weight"], name="remark_by_weight")]


class Rule(ProjectRow):
    """Remarks of one member that say the same. It holds no text, so whatever is erased is gone from it at once."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="rules")
    member = member_field()
    uid = models.CharField(max_length=LESSON_ID_CHARS)
    remarks = models.JSONField(default=list)  # their ids, the clearest first
    score = models.FloatField()  # its likelihood, for ranking
    is_clear = models.BooleanField(default=False)  # enough to be told without review
    is_sure = models.BooleanField(default=False)  # enough to be worth a review
    permits = models.BooleanField(default=False)
    is_taken_back = models.BooleanField(default=False)
