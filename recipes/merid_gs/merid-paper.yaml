# zoo train merid-paper data.root=DIR --out runs/merid-paper
# The paper gives neither size nor protocol. The size is Retinexformer's, and the protocol is our choice.
summary: MERID's 2D network at full size
task: lowlight
model:
  type: MERID
  width: 40
  blocks: [1, 2, 2]
  decoupling: {type: RetinexDecoupling}
  block: {type: MERIDBlock, expansion: 4, attention: {type: ISFGA}}
data: {type: PairedFolders}
augment: {crop: 128, rotate: true}
losses:
  l1: {type: L1, weight: 1}
train: {steps: 150000, batch: 8, optimizer: adam, lr: 2e-4, schedule: cosine, checks: 50}
