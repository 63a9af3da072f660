"""What each command's ``--report`` says. These files are imported only once a command runs."""
