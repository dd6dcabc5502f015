"""A job as it is stored: which issue to look at, and nothing that the issue says.

Stored jobs outlive releases. The names below stay as they are, and a new field needs a default.
"""

from dbos import DBOSPortableJSONSerializer, EnqueueOptions
from pydantic import BaseModel, ConfigDict

APPLICATION = "envtriage"
QUEUE = "issues"
WORKFLOW = "triage_issue"
# DBOS runs only jobs of its own application version, and by default derives that from our source code.
VERSION = "1"

_LANES = 4
"""An installation's jobs run in this many lanes, one at a time in each. DBOS takes the lanes in random order."""

SERIALIZER = DBOSPortableJSONSerializer()


class Job(BaseModel):
    model_config = ConfigDict(frozen=True)

    delivery: str
    installation: int
    repository: str
    repository_id: int
    issue: int
    received_at: float
    attempt: int = 0
    failures: int = 0
    rate_limits: int = 0
    index_waits: int = 0
    """How often it has come back for wheels that were still being read."""
    index_failures: int = 0

    @property
    def subject(self) -> str:
        """The key of the jobs that can stand in for each other.

        It includes the count of failures, so that a new event does not wait out an old job's back-off.
        """
        of_the_index = f"+{self.index_failures}" if self.index_failures else ""
        return f"{self.installation}/{self.repository_id}#{self.issue}/{self.failures}{of_the_index}"

    @property
    def lane(self) -> str:
        """The lane that the job runs in. An issue always has the same lane, and so one job at a time."""
        return f"{self.installation}/{(self.repository_id + self.issue) % _LANES}"

    def options(self, delay: float = 0) -> EnqueueOptions:
        options: EnqueueOptions = {
            "workflow_name": WORKFLOW,
            "queue_name": QUEUE,
            "app_version": VERSION,
            "workflow_id": f"{self.delivery}/{self.attempt}",
            "queue_partition_key": self.lane,
        }
        if delay:
            options["delay_seconds"] = delay
        return options

    def next_attempt(self, **changes: int) -> "Job":
        return self.model_copy(update={"attempt": self.attempt + 1, **changes})

    def second_look(self) -> "Job":
        return self.next_attempt().model_copy(update={"delivery": f"{self.delivery}+{self.attempt}", "failures": 0})
