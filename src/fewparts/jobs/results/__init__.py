"""What the jobs return. Each result imports its page only when it is asked for it."""
