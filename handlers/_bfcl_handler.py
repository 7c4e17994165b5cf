"""ELM as a model of the BFCL runner. Importing this imports the runner, so pin `BFCL_PROJECT_ROOT` first."""

from collections.abc import Callable
from typing import Any

from bfcl_eval.model_handler.base_handler import BaseHandler

from elm import Decision
from elm.handlers.bfcl import MAX_STEPS, Decoded, call_string, to_calls, to_messages, to_tools

State = dict[str, Any]
Decide = Callable[[list[dict[str, Any]], list[dict[str, Any]]], tuple[Decision | list[Decoded] | str, float]]
"""From tools and messages to a decision, or the memory policy's calls or quote, and the seconds that it took."""


class ElmHandler(BaseHandler):  # type: ignore[misc]
    """Reads an entry's current functions, its messages as they are delivered, and tool results: nothing else.

    One handler serves all threads, so an entry's state lives in the `inference_data` that the runner passes round.
    """

    def __init__(self, *args: Any, decide: Decide, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._decide = decide

    def decode_ast(self, result: Any, language: Any, has_tool_call_tag: bool) -> Any:
        if not isinstance(result, list):
            raise ValueError(f"Not a list of calls: {result!r}")
        return result

    def decode_execute(self, result: Any, has_tool_call_tag: bool) -> list[str]:
        return [] if isinstance(result, str) else [call_string(call) for call in result]

    def _pre_query_processing_FC(self, inference_data: State, test_entry: State) -> State:
        return inference_data | {"messages": []}

    def _compile_tools(self, inference_data: State, test_entry: State) -> State:
        functions = list(test_entry["function"])
        return inference_data | {"functions": functions, "tools": to_tools(functions)}

    def add_first_turn_message_FC(self, inference_data: State, first_turn_message: list[State]) -> State:
        return self._add_next_turn_user_message_FC(inference_data, first_turn_message)

    def _add_next_turn_user_message_FC(self, inference_data: State, user_message: list[State]) -> State:
        return inference_data | {"messages": [*inference_data["messages"], *user_message], "steps": 0}

    def _query_FC(self, inference_data: State) -> tuple[State, float]:
        if inference_data["steps"] >= MAX_STEPS:
            return {"model_responses": [], "input_token": 0, "output_token": 0}, 0.0
        decision, seconds = self._decide(inference_data["tools"], inference_data["messages"])
        if not isinstance(decision, Decision):
            return {"model_responses": decision, "input_token": 0, "output_token": 0}, seconds
        response = {
            "model_responses": to_calls(decision, inference_data["functions"]),
            "input_token": decision.usage.input_tokens,
            "output_token": decision.usage.output_tokens,
            "reasoning_content": decision.to_dict(),
        }
        return response, seconds

    def _parse_query_response_FC(self, api_response: State) -> State:
        return api_response

    def _add_assistant_message_FC(self, inference_data: State, model_response_data: State) -> State:
        # The runner takes an error in its own call of `decode_execute` for the end of a turn. Here it is a crash.
        self.decode_execute(model_response_data["model_responses"], has_tool_call_tag=False)
        return inference_data

    def _add_execution_results_FC(
        self, inference_data: State, execution_results: list[str], model_response_data: State
    ) -> State:
        history = inference_data["messages"]
        step = to_messages(model_response_data["model_responses"], execution_results, len(history))
        return inference_data | {"messages": [*history, *step], "steps": inference_data["steps"] + 1}
