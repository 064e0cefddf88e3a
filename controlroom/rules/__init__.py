"""Rules: functions from the room and the time to actions. No I/O."""
