"""Questions and answers: which answers stand, which questions are open, and recording more, from any tool."""
