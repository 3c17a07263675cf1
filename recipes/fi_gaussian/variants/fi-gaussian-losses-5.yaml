base: fi-gaussian-losses-6
summary: "Table VII: the first 5 of the seven losses"
losses: {colour: null}
