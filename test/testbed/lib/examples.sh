# shellcheck shell=bash disable=SC2154
# Apache Oozie's example applications, completed with the scripts and data in example-files.

examples_jar=$home/examples-jar

install_examples() { compgen -G "$examples_jar/*.jar" >/dev/null || bare_jars "$examples_jar" org.apache.oozie:oozie-examples:5.2.1; }

# examples APPS [ROOT] uploads to /user/USER/ROOT, which the applications call examplesRoot.
examples() {
  local apps=${1:-} root=${2:-examples} app slot
  [ -e "$apps/map-reduce/workflow.xml" ] || die "name the folder of Apache's example applications: examples/src/main/apps in Oozie's source"
  [[ $root =~ ^[[:alnum:]][[:alnum:]_.-]*$ ]] || die "the examples root \"$root\" must be a plain folder name"
  local dir=$home/examples/$root
  install_examples
  rm -rf "$dir"
  mkdir -p "$dir"
  cp -rL --no-preserve=mode "$apps" "$dir/apps"
  cp -r --no-preserve=mode "$here"/example-files/* "$dir"
  for app in aggregator coord-input-logic custom-main datelist-java-main demo hadoop-el java-main map-reduce spark; do
    mkdir -p "$dir/apps/$app/lib"
    cp "$examples_jar"/*.jar "$dir/apps/$app/lib/oozie-examples.jar"
  done
  cp "$dir/apps/pig/id.pig" "$dir/apps/demo"
  cp "$dir/apps/pig/id.pig" "$dir/apps/custom-main"
  cp "$dir/apps/hive/script.q" "$dir/apps/hive2"
  cp "$dir/apps/sqoop/db.hsqldb.script" "$dir/apps/sqoop-freeform"
  site "$dir/apps/hcatalog/lib/hive-site.xml" hive.metastore.uris="$metastore_uri"
  for slot in 00/20 00/40 01/00 01/20 01/40 02/00; do
    mkdir -p "$dir/input-data/rawLogs/2010/01/01/$slot"
    echo "logged by $slot" >"$dir/input-data/rawLogs/2010/01/01/$slot/log.txt"
    touch "$dir/input-data/rawLogs/2010/01/01/$slot/_SUCCESS"
  done
  fs -rm -r -f -skipTrash "/user/$user/$root"/{apps,input-data} >/dev/null
  fs -put -d "$dir" "/user/$user"
  echo "The job.properties files are under $dir/apps"
}
