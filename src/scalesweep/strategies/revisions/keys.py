"""The key `revisions`."""

from typing import Annotated

from pydantic import Field

from scalesweep.config.fields import Keys, Texts

MOST_LISTED_REVISIONS = 100


class RevisionsKeys(Keys):
    revisions: Annotated[Texts, Field(min_length=1, max_length=MOST_LISTED_REVISIONS)] | None = None
    """Git revisions or `working`, or one range such as v1.0..HEAD. Each point runs at each."""
