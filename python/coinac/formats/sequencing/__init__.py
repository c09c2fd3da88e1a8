"""Files of sequencing problems and their schedules."""
