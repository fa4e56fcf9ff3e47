import greenroom

cast = [{"name": "Pro", "stance": "For."}, {"name": "Con", "stance": "Against."}]  # each can name a "model"
debate = greenroom.Chat(premise="Should cities ban cars?", style="panel", cast=cast)
print(debate.send("/round 5"))
