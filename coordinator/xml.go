package coordinator

import (
	"strconv"
	"strings"
	"time"

	"github.com/beevik/etree"

	"howdah/coordinator/calendar"
	"howdah/hpdl"
)

// dryRunWindow is how far past the start a dry run looks for actions.
const dryRunWindow = time.Hour

// XML returns the definition as Oozie keeps it after submission: evaluated, and with its dataset inside each event.
func (d *Definition) XML() string { return render(d.element(nil, d.configuration)) }

// DryRun returns Oozie's answer to a dry run: the definition, and then the actions of its first hour, or its first action
// if that comes later. The workflow's properties are evaluated only for an action whose inputs exist.
func (d *Definition) DryRun(jobID string, now time.Time, exists Exists) (string, error) {
	var out strings.Builder
	out.WriteString(d.XML() + "\n***actions for instance***")
	for i := range min(max(1, d.Times.CountBefore(d.Start.Add(dryRunWindow))), d.Count(), d.Controls.Throttle) {
		nominal, _ := d.Times.At(i)
		m, err := d.Materialize(Occasion{ID: jobID + "@" + strconv.Itoa(i+1), Number: i + 1, Nominal: nominal, Created: now})
		if err != nil {
			return "", err
		}
		if _, err := m.Check(now, exists); err != nil {
			return "", err
		}
		configuration := d.configuration
		if m.Ready {
			evaluated, err := d.Configuration(m)
			if err != nil {
				return "", err
			}
			configuration = evaluated.Configuration()
		}
		out.WriteString("action for new instance" + render(d.element(m, configuration)))
	}
	return out.String(), nil
}

// element builds the definition or, unless m is nil, one of its actions.
func (d *Definition) element(m *Materialization, configuration hpdl.Configuration) *etree.Element {
	root, zone := etree.NewElement("coordinator-app"), d.Times.Processing
	setAttributes(root, "xmlns", "uri:oozie:coordinator:"+d.model.Version, "name", d.ownName, "frequency", d.Times.Frequency.String())
	if m == nil {
		setAttributes(root, "start", zone.Format(d.Start), "end", zone.Format(d.End))
	}
	setUnits(root, d.Times)
	var inputs, outputs []Event
	if m != nil {
		setAttributes(root, "instance-number", strconv.Itoa(m.Number), "action-nominal-time", zone.Format(m.Nominal), "action-actual-time", zone.Format(m.Created))
		inputs, outputs = m.Inputs, m.Outputs
	}
	c := d.Controls
	addTexts(root.CreateElement("controls"), "timeout", strconv.Itoa(c.Timeout), "concurrency", strconv.Itoa(c.Concurrency),
		"execution", string(c.Execution), "throttle", strconv.Itoa(c.Throttle))
	addEvents(root, "input-events", "data-in", d.inputs, inputs)
	if len(d.logic) > 0 {
		addLogic(root.CreateElement("input-logic"), d.logic)
	}
	addEvents(root, "output-events", "data-out", d.outputs, outputs)
	action := root.CreateElement("action")
	addApplication(action.CreateElement("workflow"), d.AppPath, configuration)
	addSLA(action, d.model.SLA)
	return root
}

func setUnits(e *etree.Element, times calendar.Series) {
	endOf := "NONE"
	if times.Frequency.EndOf {
		endOf = "END_OF_" + string(times.Frequency.Unit)
	}
	setAttributes(e, "timezone", times.Zone.String(), "freq_timeunit", string(times.Frequency.Unit), "end_of_duration", endOf)
}

// addEvents writes events with their instances as written or, if there are any resolved, with their URIs.
func addEvents(root *etree.Element, listName, eventName string, events []event, resolved []Event) {
	if len(events) == 0 {
		return
	}
	list := root.CreateElement(listName)
	for i, event := range events {
		e, d := list.CreateElement(eventName), event.dataset
		setAttributes(e, "name", event.Name.Value, "dataset", d.Name)
		if event.noCleanup {
			setAttributes(e, "nocleanup", "true")
		}
		if resolved != nil {
			addTexts(e, "unresolved-instances", strings.Join(resolved[i].unresolved(), instanceSeparator), "uris", strings.Join(resolved[i].URIs(), instanceSeparator))
		}
		dataset := e.CreateElement("dataset")
		setAttributes(dataset, "name", d.Name, "frequency", d.Times.Frequency.String(), "initial-instance", d.Times.Processing.Format(d.Times.Start))
		setUnits(dataset, d.Times)
		addTexts(dataset, "uri-template", d.Template)
		if d.DoneFlag != defaultDoneFlag {
			dataset.CreateElement("done-flag").SetText(d.DoneFlag)
		}
		if resolved == nil {
			for _, instance := range event.Instances {
				addTexts(e, "instance", instance.Value)
			}
			addTexts(e, "start-instance", event.StartInstance.Value, "end-instance", event.EndInstance.Value)
		}
	}
}

func addLogic(parent *etree.Element, nodes []hpdl.InputLogic) {
	for _, node := range nodes {
		e := parent.CreateElement(string(node.Op))
		setAttributes(e, "name", node.Name.Value, "dataset", node.Dataset.Value, "min", node.Min.Value, "wait", node.Wait.Value)
		addLogic(e, node.Operands)
	}
}

func addSLA(action *etree.Element, sla *hpdl.SLA) {
	if sla == nil {
		return
	}
	info := action.CreateElement("info")
	setAttributes(info, "xmlns", "uri:oozie:sla:"+sla.Version)
	addTexts(info, "nominal-time", sla.NominalTime.Value, "should-start", sla.ShouldStart.Value, "should-end", sla.ShouldEnd.Value,
		"max-duration", sla.MaxDuration.Value, "alert-events", sla.AlertEvents.Value, "alert-contact", sla.AlertContact.Value,
		"notification-msg", sla.NotificationMsg.Value, "upstream-apps", sla.UpstreamApps.Value)
}

// XML returns the bundle with its values evaluated, which is also Oozie's answer to a dry run.
func (b *Bundle) XML() string {
	root := etree.NewElement("bundle-app")
	setAttributes(root, "xmlns", "uri:oozie:bundle:0.2", "name", b.Name)
	if !b.KickOff.IsZero() {
		addTexts(root.CreateElement("controls"), "kick-off-time", calendar.Processing("").Format(b.KickOff))
	}
	for _, entry := range b.Entries {
		e := root.CreateElement("coordinator")
		setAttributes(e, "name", entry.Name, "critical", strconv.FormatBool(entry.Critical), "enabled", strconv.FormatBool(entry.Enabled))
		own := entry.configuration.Clone()
		own.Delete(coordinatorPath)
		addApplication(e, entry.AppPath, own.Configuration())
	}
	return render(root)
}

func addApplication(e *etree.Element, path string, configuration hpdl.Configuration) {
	addTexts(e, "app-path", path)
	if len(configuration) == 0 {
		return
	}
	list := e.CreateElement("configuration")
	for _, p := range configuration {
		property := list.CreateElement("property")
		property.CreateElement("name").SetText(p.Name.Value)
		property.CreateElement("value").SetText(p.Value.Value)
	}
}

// setAttributes takes names and values in turn, and leaves out those whose value is empty.
func setAttributes(e *etree.Element, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			e.CreateAttr(pairs[i], pairs[i+1])
		}
	}
}

// addTexts is setAttributes for child elements.
func addTexts(e *etree.Element, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			e.CreateElement(pairs[i]).SetText(pairs[i+1])
		}
	}
}

func render(root *etree.Element) string {
	settings := etree.NewIndentSettings()
	settings.Spaces = 2
	root.IndentWithSettings(settings)
	var out strings.Builder
	root.WriteTo(&out, &etree.WriteSettings{CanonicalText: true, CanonicalAttrVal: true})
	return out.String()
}
