"""What parsed rows mean: orientation, roles, labels, joins. Nothing here knows a format."""
