"""Learning from the stream: feedback, the safety gate, versions, drift, and what the operator decides."""
