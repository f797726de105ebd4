"""Items and their views: taking data in, encoding it, and keeping it in a project with its groups and its reserve."""
