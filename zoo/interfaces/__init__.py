"""The ground floor: the abstract classes that plugins implement, and every type in their signatures."""
