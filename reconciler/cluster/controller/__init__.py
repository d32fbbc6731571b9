"""The controller's files and jobs on a cluster. It must never touch another job, nor another line of a scrontab."""
