"""What vehicles ask to have computed: short tasks and long jobs."""
