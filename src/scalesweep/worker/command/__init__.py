"""Running a shell line under the clock."""
