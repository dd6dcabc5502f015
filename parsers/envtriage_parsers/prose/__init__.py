"""What the reporter's own words and a form's answers say."""
