base: fi-gaussian-losses-4
summary: "Table VII: the first 3 of the seven losses"
losses: {edge: null}
