# howdah run examples/word-report --stub examples/word-report/test/too-few.yaml
all: ok
actions:
  count-morning: {data: {words: 40, commonest: elephant}}
  count-evening: {data: {words: 59, commonest: baskets}}
expect:
  status: KILLED
  path: [count-morning, count-evening, enough, too-few]
