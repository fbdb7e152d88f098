"""Merging judges recordings, so it lives in `rpoo.execution`. Import it from there."""

from rpoo.execution.merged import Merged, Recording, merged_fields, merged_text
from rpoo.execution.merging import merge_recordings

__all__ = ["Merged", "Recording", "merge_recordings", "merged_fields", "merged_text"]
