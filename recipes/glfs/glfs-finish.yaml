# zoo train glfs-finish data.root=DATA/lol train.init=runs/glfs --out runs/glfs-finish
base: glfs
summary: GLFS at a width that a CPU can train, with pairs, finished on large crops
augment: {crop: [200, 300], scale: [0.5, 1]}
train: {steps: 400, batch: 2, lr: 5e-4, schedule: linear, warmup: 0.05, ema: 0.99, checks: 2}
