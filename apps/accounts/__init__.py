"""Users, projects, roles and the audit trail."""
