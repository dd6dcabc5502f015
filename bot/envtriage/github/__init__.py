"""Reads a thread and applies a plan. The only user of PyGithub."""

from envtriage.github.client import Client
from envtriage.github.errors import (
    AttachmentUnavailable,
    CommentInDoubt,
    GitHubError,
    NotFound,
    RateLimited,
    Refused,
    Retryable,
)
from envtriage.github.reconcile import Options, triage_issue
from envtriage.triage.contain import TooCostly

__all__ = [
    "AttachmentUnavailable",
    "Client",
    "CommentInDoubt",
    "GitHubError",
    "NotFound",
    "Options",
    "RateLimited",
    "Refused",
    "Retryable",
    "TooCostly",
    "triage_issue",
]
