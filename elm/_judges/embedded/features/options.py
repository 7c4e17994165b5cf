"""Describes each option of any question by numbers."""

from elm._judges.embedded.features.scene import Scene
from elm._judges.embedded.features.tool_options import item_options, tool_options
from elm._judges.embedded.features.value_options import value_options
from elm._judges.embedded.scored import Features
from elm._judges.questions import ItemQuestion, Question, ToolQuestion, ValueQuestion


def describe_options(scene: Scene, question: Question) -> list[Features]:
    """Return one set of features for each option."""
    if isinstance(question, ToolQuestion):
        return tool_options(scene, question)
    if isinstance(question, ValueQuestion):
        return value_options(scene, question)
    assert isinstance(question, ItemQuestion)
    return item_options(scene, question)
