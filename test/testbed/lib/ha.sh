# shellcheck shell=bash disable=SC2086,SC2154
# A second HDFS, hdfs://pair: two NameNodes that share an edits folder, and one DataNode.

ha_daemons=(ha-datanode ha-nn1 ha-nn2)
ha_conf=$home/ha/conf
ha_jvm=("$java" "${light_jvm[@]}" -Xmx256m -cp "$ha_conf:$hadoop_cp")

configure_ha() {
  local dir=$home/ha
  site "$ha_conf/core-site.xml" fs.defaultFS=hdfs://pair hadoop.tmp.dir="$dir/data"
  site "$ha_conf/hdfs-site.xml" dfs.nameservices=pair dfs.ha.namenodes.pair=nn1,nn2 \
    dfs.namenode.rpc-address.pair.{nn1=$lo:8021,nn2=$lo:8022} dfs.namenode.http-address.pair.{nn1=$lo:9871,nn2=$lo:9872} \
    dfs.namenode.name.dir.pair.{nn1="file://$dir/nn1",nn2="file://$dir/nn2"} dfs.namenode.shared.edits.dir="file://$dir/edits" \
    dfs.client.failover.proxy.provider.pair=org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider \
    dfs.replication=1 dfs.namenode.safemode.{extension,threshold-pct}=0 dfs.heartbeat.interval=1 dfs.ls.limit=20 \
    dfs.datanode.{address=$lo:9876,http.address=$lo:9874,ipc.address=$lo:9877,hostname=localhost}
}

# spawn_ha DAEMON [NAME=VALUE]...
spawn_ha() {
  local name=$1 main=(org.apache.hadoop.hdfs.server.datanode.DataNode)
  shift
  [ -d "$home/ha/nn2" ] || die "the NameNode pair is not set up; run: testbed start ha"
  [ "$name" = ha-datanode ] || main=(org.apache.hadoop.hdfs.server.namenode.NameNode "-Ddfs.ha.namenode.id=${name#ha-}")
  spawn "$name" "${ha_jvm[@]}" -Dlevel=INFO "${main[@]}" "${@/#/-D}"
}

ha_jmx() { echo "http://$lo:987${1#*nn}/jmx?qry=Hadoop:service=NameNode,name=$2"; }

await_ha() {
  case $1 in
    ha-datanode) await "$1" listens 9876 ;;
    *)
      await "$1" answers "$(ha_jmx "$1" NameNodeStatus)" '"State" : '
      if alive ha-datanode; then await "$1" answers "$(ha_jmx "$1" FSNamesystemState)" '"NumLiveDataNodes" : 1'; fi
      ;;
  esac
}

is_active() { answers "$(ha_jmx "$1" NameNodeStatus)" '"State" : "active"' 2>/dev/null; }

failover() {
  local other admin=("${ha_jvm[@]}" org.apache.hadoop.hdfs.tools.DFSHAAdmin)
  case ${1:-} in
    nn1) other=nn2 ;;
    nn2) other=nn1 ;;
    *) die "name the NameNode to make active: nn1 or nn2" ;;
  esac
  if is_active $other; then "${admin[@]}" -transitionToStandby $other; fi
  is_active "$1" || "${admin[@]}" -transitionToActive --forceactive "$1"
}

start_ha() {
  local name
  install_hadoop
  cp "$here/lib/log4j.properties" "$conf"
  configure_ha
  if [ ! -d "$home/ha/nn2" ]; then
    "${ha_jvm[@]}" org.apache.hadoop.hdfs.server.namenode.NameNode -Ddfs.ha.namenode.id=nn1 -format -force >/dev/null
    cp -r "$home/ha/nn1" "$home/ha/nn2"
  fi
  for name in "${ha_daemons[@]}"; do spawn_ha "$name"; done
  for name in "${ha_daemons[@]}"; do await_ha "$name"; done
  is_active nn2 || failover nn1
  echo "The NameNode pair is up: nameNode=hdfs://pair HADOOP_CONF_DIR=$ha_conf"
}
