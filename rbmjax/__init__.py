"""rbmjax."""
