"""What every stage uses to read and change IR. It imports no stage."""
