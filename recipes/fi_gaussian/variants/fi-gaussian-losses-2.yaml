base: fi-gaussian-losses-3
summary: "Table VII: the first 2 of the seven losses"
losses: {spectrum: null}
