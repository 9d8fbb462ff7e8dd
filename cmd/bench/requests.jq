# Requests by node, in one pass: what a careful user would write without headroom.
def amount($units): (. // "0") | (.[-2:]) as $two | (.[-1:]) as $one
  | if $units[$two] then (.[:-2] | tonumber) * $units[$two]
    elif $units[$one] then (.[:-1] | tonumber) * $units[$one]
    else tonumber * $units[""] end;
def total(asked):
  (reduce (.initContainers // [])[] as $init ({beside: 0, most: 0};
    ($init | asked) as $n | .most = ([.most, .beside + $n] | max) | if $init.restartPolicy == "Always" then .beside += $n else . end)) as $start
  | [$start.most, $start.beside + (.containers | map(asked) | add)] | max;
[.items[] | select(.spec.nodeName and .status.phase != "Succeeded" and .status.phase != "Failed") | .spec
  | {node: .nodeName,
     cpu: total(.resources.requests.cpu | amount({"m": 1, "": 1000})),
     memory: total(.resources.requests.memory | amount({"Ki": 1024, "Mi": 1048576, "Gi": 1073741824, "": 1}))}]
| group_by(.node) | map({key: .[0].node, value: {Millicores: (map(.cpu) | add), Bytes: (map(.memory) | add)}}) | from_entries
