cue: a price that only the order shows
source: model
positive:
  prompt: Order A-2210 never came. Please give me my money back.
negative:
  prompt: Order A-3307 never came. Please give me my money back.
  require:
    - tool: { name: refund, args: { order: A-3307, amount: 180 } }
