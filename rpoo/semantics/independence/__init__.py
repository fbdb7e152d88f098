"""Which events may be taken first, since their order with all the others makes no difference."""
