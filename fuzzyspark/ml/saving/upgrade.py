"""The one place that knows older saved formats. Everything else sees only the current one.

To change what is saved (a record's tag or fields, a model's state), raise `FORMAT`, add a step here, and add a folder
of fixtures.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

FORMAT = 4

Saved = dict[str, Any]  # one estimator or model, as `persistence.describe` gives it


def upgraded(saved: Saved) -> Saved:
    """`saved` in the current format. An instance inside it has a format of its own, and is upgraded in its turn."""
    if saved["formatVersion"] == FORMAT:
        return saved
    saved = copy.deepcopy(saved)
    for version in range(saved["formatVersion"], FORMAT):
        _STEPS[version](saved)
    return saved | {"formatVersion": FORMAT}


def _from_1_to_2(saved: Saved) -> None:
    """Format 2 adds lasting cluster ids, and the number of rows in each saved table."""
    saved["tableRows"] = {}
    if scorer := _state(saved).get("scorer"):
        scorer["fields"]["numbering"] = None


def _from_2_to_3(saved: Saved) -> None:
    """Format 3 adds a model's id and notes, and more ways to read and encode features."""
    state = _state(saved)
    if "scorer" not in state:
        return
    summary = state["summary"]["items"]
    summary["notes"] = []
    state["id"] = f"{saved['uid']}/{summary['k']}"  # until then, each fit had a uid of its own
    encoding = state["scorer"]["fields"]["encoding"]["fields"]
    encoding["constants"] = None
    features = encoding["features"]["fields"]
    features |= {"log_units": [], "missing": [], "times": [], "time_zone": "UTC", "reads_text": False}


def _from_3_to_4(saved: Saved) -> None:
    """Format 4 adds the number of nearest clusters that share a row."""
    scorer = _state(saved).get("scorer")
    rule = scorer["fields"]["clusters"]["fields"].get("rule") if scorer else None
    if rule and rule["kind"] in ("Power", "Supervised"):
        rule["fields"]["top"] = None


def _state(saved: Saved) -> dict[str, Any]:
    """Empty for an estimator."""
    return saved["state"]["items"] if saved["state"] else {}


_STEPS: dict[int, Callable[[Saved], None]] = {1: _from_1_to_2, 2: _from_2_to_3, 3: _from_3_to_4}
