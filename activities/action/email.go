package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"howdah/hpdl"
	"howdah/hpdl/props"
	"howdah/internal/filesystem"
	"howdah/internal/job"
	"howdah/internal/mail"
)

// Oozie's codes for the email action. All take the error edge.
const (
	codeNoRecipient = "EM001"
	codeBadAddress  = "EM004"
	codeNotSent     = "EM007"
	codeAttachment  = "EM008"
)

// Email sends the action's mail. A crash just after the relay has taken it sends it again.
func Email(ctx context.Context, a *Attempt, body *hpdl.Email) error {
	message := mail.Message{
		To: props.SplitList(body.To.Value), CC: props.SplitList(body.CC.Value), BCC: props.SplitList(body.BCC.Value),
		Subject: body.Subject.Value, Body: body.Body.Value, ContentType: body.ContentType.Value,
	}
	if len(message.To) == 0 {
		return job.Fail(job.ClassError, codeNoRecipient, "<to> is empty; name at least one recipient")
	}
	if err := a.Services.Mail.Check(message); errors.Is(err, mail.ErrAddress) {
		return job.Fail(job.ClassError, codeBadAddress, "%v", err)
	} else if err != nil {
		return job.Fail(job.ClassError, codeNotSent, "%v", err)
	}
	if a.Rehearsal {
		a.Log.Info("not sending mail, as the job runs with stubs")
		return nil
	}
	left := a.Services.AttachmentLimit
	for _, name := range props.SplitList(body.Attachment.Value) {
		file, err := a.attachment(ctx, name, left)
		if err != nil {
			return cmp.Or[error](ctx.Err(), job.Fail(job.ClassError, codeAttachment, "cannot attach %s: %v", name, err))
		}
		message.Attachments, left = append(message.Attachments, file), left-int64(len(file.Content))
	}
	// This fails if the job has been killed meanwhile.
	if err := a.Save(ctx, nil); err != nil {
		return err
	}
	if err := a.Services.Mail.Send(ctx, message); err != nil {
		return cmp.Or[error](ctx.Err(), job.Fail(job.ClassError, codeNotSent, "%v", err))
	}
	return nil
}

// attachment allows file:, which Oozie refuses: a job has that file system only where it may run any program anyway.
func (a *Attempt) attachment(ctx context.Context, name string, limit int64) (mail.Attachment, error) {
	fsys, path, err := a.App.Place.Find(ctx, name)
	if err != nil {
		return mail.Attachment{}, err
	}
	content, err := filesystem.ReadFile(ctx, fsys, path, limit)
	if _, over := errors.AsType[*filesystem.TooLargeError](err); over {
		err = fmt.Errorf("a mail's attachments may have %d bytes in all; send less, or raise the setting smtp.max-attachments-mb", a.Services.AttachmentLimit)
	}
	return mail.Attachment{Name: path.Base(), Content: content}, err
}
