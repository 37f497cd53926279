"""What a debugger dump says: its tensors in order, their links and stacks, and what it may lack."""
