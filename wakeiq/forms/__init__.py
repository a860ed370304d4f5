"""The forms of the sign-in and settings pages. What all forms share is in `wakeiq.pages.forms`."""
