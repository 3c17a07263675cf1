base: glfs-paper
summary: "Table VIII: 6 blocks"
model: {depth: 6}
