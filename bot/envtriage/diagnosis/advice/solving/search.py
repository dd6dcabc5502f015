"""A bounded search for the cheapest way out of conflicts. It knows no package: a `Problem` supplies the moves."""

from collections.abc import Iterable, Sequence
from typing import Generic, Protocol, TypeVar

_MOST_STEPS = 150

State = TypeVar("State")


class Problem(Protocol[State]):
    def next_conflict(self, state: State, /) -> Sequence[str]:
        """The one or two parties of which one has to move next. Empty once all is well."""

    def moves(self, party: str, state: State, holding: Iterable[str], /) -> Iterable[State]:
        """The states in which this party has moved and those in `holding` stay, the best first."""

    def cost(self, state: State, /) -> float: ...

    def is_last_resort(self, state: State, /) -> bool:
        """Whether moving both parties is worth a try, although this state needs only one to move."""


class Search(Generic[State]):
    """Follows each side of a conflict to its first solution, and keeps the cheaper. So the odd one out moves."""

    def __init__(self, problem: Problem[State]) -> None:
        self._problem, self._steps = problem, 0

    def solution_from(self, state: State) -> State | None:
        self._steps += 1
        problem, parties = self._problem, self._problem.next_conflict(state)
        if not parties:
            return state
        sides = (problem.moves(party, state, set(parties) - {party}) for party in parties)
        solutions = [found for found in map(self._first_solution, sides) if found is not None]
        if parties[1:] and all(map(problem.is_last_resort, solutions)):
            both_move = self._first_solution(problem.moves(parties[1], state, ()))
            solutions += [] if both_move is None else [both_move]
        return min(solutions, key=problem.cost, default=None)

    def _first_solution(self, states: Iterable[State]) -> State | None:
        for state in states:
            if self._steps > _MOST_STEPS:
                break
            if (solution := self.solution_from(state)) is not None:
                return solution
        return None
