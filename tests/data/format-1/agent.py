def run(task, workspace):
    if "architecture" in task.prompt:
        workspace.read("docs/adr/0001-queue.md")
        return "As ADR 1 says."
    workspace.write("notes.txt", "Noted.\n")
    return "Done."
