# Calls that workflowcheck takes for non-deterministic, and that are not.
decls: {}
