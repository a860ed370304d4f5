"""The page shell, sign-in and settings."""
