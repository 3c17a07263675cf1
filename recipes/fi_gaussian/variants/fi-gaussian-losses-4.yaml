base: fi-gaussian-losses-5
summary: "Table VII: the first 4 of the seven losses"
losses: {gradient: null}
