"""Sizes past which input is refused. docs/configuration.md lists them for users."""

MAX_MESSAGE_CHARS = 100_000
MAX_CONTEXT_CHARS = 16_000
MAX_ATTACHMENT_BYTES = 50 * 2**20
MAX_REQUEST_BYTES = 2 * 2**20
MAX_TOOL_RESULT_CHARS = 32_000
