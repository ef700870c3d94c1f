"""An application's OpenTelemetry spans, read as steps.

`span.py` is the record, `conventions.py` says what one span means, and `trace.py` what they mean
together. `local.py` and `receiver.py` collect them, and `merging.py` adds them to a live answer.
"""
