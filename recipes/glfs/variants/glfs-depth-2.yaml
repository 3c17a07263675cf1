base: glfs-paper
summary: "Table VIII: 2 blocks"
model: {depth: 2}
