"""Settles what an issue is about, finds what is wrong, and judges the one by the other. Readings in, findings out."""

from envtriage.diagnosis.case.differences import Difference, differences
from envtriage.diagnosis.case.focus.purpose import Filing
from envtriage.diagnosis.case.grouping import machines_in
from envtriage.diagnosis.case.machine import Machine
from envtriage.diagnosis.pipeline import Diagnosis, diagnose
from envtriage.diagnosis.rules import CAUSES

__all__ = ["CAUSES", "Diagnosis", "Difference", "Filing", "Machine", "diagnose", "differences", "machines_in"]
