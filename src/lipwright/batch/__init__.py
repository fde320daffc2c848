"""Many lines at once: plan the work, then run it.

plan = plan_bake("voice", "faces", Settings(rig="hero.glb", formats=("godot",)))
summary = run(plan, jobs=cores())
"""

from lipwright.batch.lines import Failure, Line
from lipwright.batch.plan import Plan, plan_align, plan_bake
from lipwright.batch.recipes import WrongCall
from lipwright.batch.review import Review
from lipwright.batch.runner import Summary, cores, run, taking_turn
from lipwright.batch.settings import Settings, read_project

__all__ = [
    "Failure",
    "Line",
    "Plan",
    "Review",
    "Settings",
    "Summary",
    "WrongCall",
    "cores",
    "plan_align",
    "plan_bake",
    "read_project",
    "run",
    "taking_turn",
]
