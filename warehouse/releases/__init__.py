"""The warehouse files: a draft, its publication, and opening the published one."""
