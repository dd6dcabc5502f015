"""Joins symptoms with the facts that explain them. Pure: readings in, findings out."""

from envtriage.diagnosis.causes import CAUSES
from envtriage.diagnosis.differences import Difference, differences
from envtriage.diagnosis.grouping import machines_in
from envtriage.diagnosis.machine import Machine
from envtriage.diagnosis.thread import Diagnosis, diagnose

__all__ = ["CAUSES", "Diagnosis", "Difference", "Machine", "diagnose", "differences", "machines_in"]
